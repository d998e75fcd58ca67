kind: config
component: keboola.python-transformation-v2
name: Customer segments
folder: Shop
configuration:
  storage:
    input:
      tables:
        - source: ${ref.bucket.shop.id}.customer_spend
          destination: customer_spend.csv
    output:
      tables:
        - source: segments.csv
          destination: ${ref.bucket.shop.id}.segments
blocks:
  - name: Segment
    codes:
      - {name: Segments, file: segments.py}
