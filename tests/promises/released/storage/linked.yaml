kind: bucket
stage: in
link: {project: 1, bucket: "${ref.bucket.everyone.id}"}
