interactions:
- request:
    body: name=kbc-iac-contract-87f41855&stage=in&description=
    headers:
      Content-Type:
      - application/x-www-form-urlencoded
    method: POST
    uri: http://127.0.0.1:39085/v2/storage/buckets
  response:
    body:
      string: '{"id": "in.c-kbc-iac-contract-87f41855", "name": "c-kbc-iac-contract-87f41855",
        "displayName": "kbc-iac-contract-87f41855", "stage": "in", "description":
        "", "backend": "snowflake", "color": null, "sharing": null, "created": "2026-12-30T07:24:57+0000",
        "idBranch": 101, "isReadOnly": false, "isLinkedBucket": false, "hasExternalSchema":
        false, "sharingParameters": [], "metadata": [], "linkedBy": []}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 201
      message: CREATED
- request:
    body: '{"name": "orders", "primaryKeysNames": ["id"], "columns": [{"name": "id"}]}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:39085/v2/storage/buckets/in.c-kbc-iac-contract-87f41855/tables-definition
  response:
    body:
      string: '{"id": 103, "status": "waiting", "url": "http://127.0.0.1:39085/v2/storage/jobs/103",
        "operationName": "tableDefinitionCreate", "operationParams": [], "createdTime":
        "2026-12-30T07:24:57+0000", "creatorToken": "[filtered]", "results": []}'
    headers:
      content-type:
      - application/json
    status:
      code: 202
      message: ACCEPTED
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:39085/v2/storage/jobs/103
  response:
    body:
      string: '{"id": 103, "status": "processing", "url": "http://127.0.0.1:39085/v2/storage/jobs/103",
        "operationName": "tableDefinitionCreate", "operationParams": [], "createdTime":
        "2026-12-30T07:24:57+0000", "creatorToken": "[filtered]", "results": []}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:39085/v2/storage/jobs/103
  response:
    body:
      string: '{"id": 103, "status": "success", "url": "http://127.0.0.1:39085/v2/storage/jobs/103",
        "operationName": "tableDefinitionCreate", "operationParams": [], "createdTime":
        "2026-12-30T07:24:57+0000", "creatorToken": "[filtered]", "results": {"id":
        "in.c-kbc-iac-contract-87f41855.orders", "name": "orders", "displayName":
        "orders", "primaryKey": ["id"], "isTyped": false, "isAlias": false, "rowsCount":
        0, "created": "2026-12-30T07:24:57+0000", "lastImportDate": null, "isDescriptionSystemManaged":
        true, "bucket": {"id": "in.c-kbc-iac-contract-87f41855", "name": "c-kbc-iac-contract-87f41855",
        "displayName": "kbc-iac-contract-87f41855", "stage": "in", "description":
        "", "backend": "snowflake", "color": null, "sharing": null, "created": "2026-12-30T07:24:57+0000",
        "idBranch": 101, "isReadOnly": false, "isLinkedBucket": false, "hasExternalSchema":
        false, "sharingParameters": []}, "columns": ["id"], "metadata": [], "columnMetadata":
        [], "definition": {"primaryKeysNames": ["id"], "columns": [{"name": "id",
        "definition": []}]}}}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:39085/v2/storage/jobs
  response:
    body:
      string: '[{"id": 103, "status": "success", "url": "http://127.0.0.1:39085/v2/storage/jobs/103",
        "operationName": "tableDefinitionCreate", "operationParams": [], "createdTime":
        "2026-12-30T07:24:57+0000", "creatorToken": "[filtered]", "results": {"id":
        "in.c-kbc-iac-contract-87f41855.orders", "name": "orders", "displayName":
        "orders", "primaryKey": ["id"], "isTyped": false, "isAlias": false, "rowsCount":
        0, "created": "2026-12-30T07:24:57+0000", "lastImportDate": null, "isDescriptionSystemManaged":
        true, "bucket": {"id": "in.c-kbc-iac-contract-87f41855", "name": "c-kbc-iac-contract-87f41855",
        "displayName": "kbc-iac-contract-87f41855", "stage": "in", "description":
        "", "backend": "snowflake", "color": null, "sharing": null, "created": "2026-12-30T07:24:57+0000",
        "idBranch": 101, "isReadOnly": false, "isLinkedBucket": false, "hasExternalSchema":
        false, "sharingParameters": []}, "columns": ["id"], "metadata": [], "columnMetadata":
        [], "definition": {"primaryKeysNames": ["id"], "columns": [{"name": "id",
        "definition": []}]}}}]'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
version: 1
