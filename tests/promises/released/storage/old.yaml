kind: table
bucket: out.c-reporting
drop: true
