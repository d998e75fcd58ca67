kind: bucket
id: out.c-public
share: organization-project
