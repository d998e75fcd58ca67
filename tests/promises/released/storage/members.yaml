kind: bucket
stage: out
share: organization
