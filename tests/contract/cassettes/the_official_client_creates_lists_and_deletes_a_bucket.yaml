interactions:
- request:
    body: name=kbc-iac-contract-15105bbb&stage=in&description=Contract
    headers:
      Content-Type:
      - application/x-www-form-urlencoded
    method: POST
    uri: http://127.0.0.1:40363/v2/storage/buckets
  response:
    body:
      string: '{"id": "in.c-kbc-iac-contract-15105bbb", "name": "c-kbc-iac-contract-15105bbb",
        "displayName": "kbc-iac-contract-15105bbb", "stage": "in", "description":
        "Contract", "backend": "snowflake", "color": null, "sharing": null, "created":
        "2026-12-30T07:24:56+0000", "idBranch": 101, "isReadOnly": false, "isLinkedBucket":
        false, "hasExternalSchema": false, "sharingParameters": [], "metadata": [],
        "linkedBy": []}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 201
      message: CREATED
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:40363/v2/storage/buckets/in.c-kbc-iac-contract-15105bbb
  response:
    body:
      string: '{"id": "in.c-kbc-iac-contract-15105bbb", "name": "c-kbc-iac-contract-15105bbb",
        "displayName": "kbc-iac-contract-15105bbb", "stage": "in", "description":
        "Contract", "backend": "snowflake", "color": null, "sharing": null, "created":
        "2026-12-30T07:24:56+0000", "idBranch": 101, "isReadOnly": false, "isLinkedBucket":
        false, "hasExternalSchema": false, "sharingParameters": [], "metadata": [],
        "linkedBy": []}'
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
    uri: http://127.0.0.1:40363/v2/storage/buckets
  response:
    body:
      string: '[{"id": "in.c-kbc-iac-contract-15105bbb", "name": "c-kbc-iac-contract-15105bbb",
        "displayName": "kbc-iac-contract-15105bbb", "stage": "in", "description":
        "Contract", "backend": "snowflake", "color": null, "sharing": null, "created":
        "2026-12-30T07:24:56+0000", "idBranch": 101, "isReadOnly": false, "isLinkedBucket":
        false, "hasExternalSchema": false, "sharingParameters": []}]'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"name": "orders", "primaryKeysNames": ["id"], "columns": [{"name": "id"}]}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:40363/v2/storage/buckets/in.c-kbc-iac-contract-15105bbb/tables-definition
  response:
    body:
      string: '{"id": 103, "status": "waiting", "url": "http://127.0.0.1:40363/v2/storage/jobs/103",
        "operationName": "tableDefinitionCreate", "operationParams": [], "createdTime":
        "2026-12-30T07:24:56+0000", "creatorToken": "[filtered]", "results": []}'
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
    uri: http://127.0.0.1:40363/v2/storage/jobs/103
  response:
    body:
      string: '{"id": 103, "status": "processing", "url": "http://127.0.0.1:40363/v2/storage/jobs/103",
        "operationName": "tableDefinitionCreate", "operationParams": [], "createdTime":
        "2026-12-30T07:24:56+0000", "creatorToken": "[filtered]", "results": []}'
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
    uri: http://127.0.0.1:40363/v2/storage/jobs/103
  response:
    body:
      string: '{"id": 103, "status": "success", "url": "http://127.0.0.1:40363/v2/storage/jobs/103",
        "operationName": "tableDefinitionCreate", "operationParams": [], "createdTime":
        "2026-12-30T07:24:56+0000", "creatorToken": "[filtered]", "results": {"id":
        "in.c-kbc-iac-contract-15105bbb.orders", "name": "orders", "displayName":
        "orders", "primaryKey": ["id"], "isTyped": false, "isAlias": false, "rowsCount":
        0, "created": "2026-12-30T07:24:56+0000", "lastImportDate": null, "isDescriptionSystemManaged":
        true, "bucket": {"id": "in.c-kbc-iac-contract-15105bbb", "name": "c-kbc-iac-contract-15105bbb",
        "displayName": "kbc-iac-contract-15105bbb", "stage": "in", "description":
        "Contract", "backend": "snowflake", "color": null, "sharing": null, "created":
        "2026-12-30T07:24:56+0000", "idBranch": 101, "isReadOnly": false, "isLinkedBucket":
        false, "hasExternalSchema": false, "sharingParameters": []}, "columns": ["id"],
        "metadata": [], "columnMetadata": [], "definition": {"primaryKeysNames": ["id"],
        "columns": [{"name": "id", "definition": []}]}}}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: DELETE
    uri: http://127.0.0.1:40363/v2/storage/buckets/in.c-kbc-iac-contract-15105bbb?force=False&async=False
  response:
    body:
      string: '{"error": "Bucket \"in.c-kbc-iac-contract-15105bbb\" is not empty.",
        "code": "buckets.deleteNotEmpty", "exceptionId": "exception-ebc9eb77f8a32e866d903f15414102fe"}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 400
      message: BAD REQUEST
- request:
    body: null
    headers: {}
    method: DELETE
    uri: http://127.0.0.1:40363/v2/storage/buckets/in.c-kbc-iac-contract-15105bbb?force=True&async=True
  response:
    body:
      string: '{"id": 104, "status": "waiting", "url": "http://127.0.0.1:40363/v2/storage/jobs/104",
        "operationName": "bucketDrop", "operationParams": [], "createdTime": "2026-12-30T07:24:56+0000",
        "creatorToken": "[filtered]", "results": []}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 202
      message: ACCEPTED
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:40363/v2/storage/jobs/104
  response:
    body:
      string: '{"id": 104, "status": "processing", "url": "http://127.0.0.1:40363/v2/storage/jobs/104",
        "operationName": "bucketDrop", "operationParams": [], "createdTime": "2026-12-30T07:24:56+0000",
        "creatorToken": "[filtered]", "results": []}'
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
    uri: http://127.0.0.1:40363/v2/storage/jobs/104
  response:
    body:
      string: '{"id": 104, "status": "success", "url": "http://127.0.0.1:40363/v2/storage/jobs/104",
        "operationName": "bucketDrop", "operationParams": [], "createdTime": "2026-12-30T07:24:56+0000",
        "creatorToken": "[filtered]", "results": []}'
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
    uri: http://127.0.0.1:40363/v2/storage/buckets/in.c-kbc-iac-contract-15105bbb
  response:
    body:
      string: '{"error": "Bucket \"in.c-kbc-iac-contract-15105bbb\" not found.", "code":
        "storage.buckets.notFound", "exceptionId": "exception-3816d33713b4b7eb72f6de86a6cb5e30"}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 404
      message: NOT FOUND
version: 1
