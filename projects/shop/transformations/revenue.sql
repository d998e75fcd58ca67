-- Very small orders are tests and vouchers.
CREATE TABLE "paid_orders" AS
SELECT "customer_id", "created_at"::DATE AS "day", "total"::NUMBER(12, 2) AS "total"
FROM "orders"
WHERE "status" = 'paid'
  AND "total"::NUMBER(12, 2) >= ${var.min_order_value};

CREATE TABLE "daily_revenue" AS
SELECT
  o."day",
  COALESCE(c."country", 'unknown')::VARCHAR(100) AS "country",
  COUNT(*)::INTEGER AS "orders",
  SUM(o."total")::NUMBER(12, 2) AS "revenue"
FROM "paid_orders" o
JOIN "customers" c ON c."id" = o."customer_id"
WHERE o."day" >= DATEADD(day, -{{ lookback_days }}, CURRENT_DATE())
GROUP BY 1, 2;

CREATE TABLE "customer_spend" AS
SELECT "customer_id", SUM("total") AS "spend"
FROM "paid_orders"
GROUP BY 1;
