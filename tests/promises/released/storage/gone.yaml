kind: bucket
stage: in
drop: true
