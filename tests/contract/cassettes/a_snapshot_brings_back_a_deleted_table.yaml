interactions:
- request:
    body: name=kbc-iac-contract-4bfb993e&stage=in&description=
    headers:
      Content-Type:
      - application/x-www-form-urlencoded
    method: POST
    uri: http://127.0.0.1:33187/v2/storage/buckets
  response:
    body:
      string: '{"id": "in.c-kbc-iac-contract-4bfb993e", "name": "c-kbc-iac-contract-4bfb993e",
        "displayName": "kbc-iac-contract-4bfb993e", "stage": "in", "description":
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
    uri: http://127.0.0.1:33187/v2/storage/buckets/in.c-kbc-iac-contract-4bfb993e/tables-definition
  response:
    body:
      string: '{"id": 103, "status": "waiting", "url": "http://127.0.0.1:33187/v2/storage/jobs/103",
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
    uri: http://127.0.0.1:33187/v2/storage/jobs/103
  response:
    body:
      string: '{"id": 103, "status": "processing", "url": "http://127.0.0.1:33187/v2/storage/jobs/103",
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
    uri: http://127.0.0.1:33187/v2/storage/jobs/103
  response:
    body:
      string: '{"id": 103, "status": "success", "url": "http://127.0.0.1:33187/v2/storage/jobs/103",
        "operationName": "tableDefinitionCreate", "operationParams": [], "createdTime":
        "2026-12-30T07:24:57+0000", "creatorToken": "[filtered]", "results": {"id":
        "in.c-kbc-iac-contract-4bfb993e.orders", "name": "orders", "displayName":
        "orders", "primaryKey": ["id"], "isTyped": false, "isAlias": false, "rowsCount":
        0, "created": "2026-12-30T07:24:57+0000", "lastImportDate": null, "isDescriptionSystemManaged":
        true, "bucket": {"id": "in.c-kbc-iac-contract-4bfb993e", "name": "c-kbc-iac-contract-4bfb993e",
        "displayName": "kbc-iac-contract-4bfb993e", "stage": "in", "description":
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
    body: '{}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:33187/v2/storage/tables/in.c-kbc-iac-contract-4bfb993e.orders/snapshots
  response:
    body:
      string: '{"id": 104, "status": "waiting", "url": "http://127.0.0.1:33187/v2/storage/jobs/104",
        "operationName": "tableSnapshotCreate", "operationParams": [], "createdTime":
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
    uri: http://127.0.0.1:33187/v2/storage/jobs/104
  response:
    body:
      string: '{"id": 104, "status": "processing", "url": "http://127.0.0.1:33187/v2/storage/jobs/104",
        "operationName": "tableSnapshotCreate", "operationParams": [], "createdTime":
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
    uri: http://127.0.0.1:33187/v2/storage/jobs/104
  response:
    body:
      string: '{"id": 104, "status": "success", "url": "http://127.0.0.1:33187/v2/storage/jobs/104",
        "operationName": "tableSnapshotCreate", "operationParams": [], "createdTime":
        "2026-12-30T07:24:57+0000", "creatorToken": "[filtered]", "results": {"id":
        "105", "type": "table", "description": "", "createdTime": "2026-12-30T07:24:57+0000",
        "creatorToken": "[filtered]", "dataFileId": "106"}}'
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
    uri: http://127.0.0.1:33187/v2/storage/tables/in.c-kbc-iac-contract-4bfb993e.orders
  response:
    body:
      string: ''
    headers:
      Content-Type:
      - text/plain; charset=utf-8
    status:
      code: 204
      message: NO CONTENT
- request:
    body: name=orders&delimiter=%2C&enclosure=%22&escapedBy=&snapshotId=105
    headers:
      Content-Type:
      - application/x-www-form-urlencoded
    method: POST
    uri: http://127.0.0.1:33187/v2/storage/buckets/in.c-kbc-iac-contract-4bfb993e/tables-async
  response:
    body:
      string: '{"id": 107, "status": "waiting", "url": "http://127.0.0.1:33187/v2/storage/jobs/107",
        "operationName": "tableCreate", "operationParams": [], "createdTime": "2026-12-30T07:24:57+0000",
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
    uri: http://127.0.0.1:33187/v2/storage/jobs/107
  response:
    body:
      string: '{"id": 107, "status": "processing", "url": "http://127.0.0.1:33187/v2/storage/jobs/107",
        "operationName": "tableCreate", "operationParams": [], "createdTime": "2026-12-30T07:24:57+0000",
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
    uri: http://127.0.0.1:33187/v2/storage/jobs/107
  response:
    body:
      string: '{"id": 107, "status": "success", "url": "http://127.0.0.1:33187/v2/storage/jobs/107",
        "operationName": "tableCreate", "operationParams": [], "createdTime": "2026-12-30T07:24:57+0000",
        "creatorToken": "[filtered]", "results": {"id": "in.c-kbc-iac-contract-4bfb993e.orders",
        "name": "orders", "displayName": "orders", "primaryKey": ["id"], "isTyped":
        false, "isAlias": false, "rowsCount": 0, "created": "2026-12-30T07:24:58+0000",
        "lastImportDate": null, "isDescriptionSystemManaged": true, "bucket": {"id":
        "in.c-kbc-iac-contract-4bfb993e", "name": "c-kbc-iac-contract-4bfb993e", "displayName":
        "kbc-iac-contract-4bfb993e", "stage": "in", "description": "", "backend":
        "snowflake", "color": null, "sharing": null, "created": "2026-12-30T07:24:57+0000",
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
    body: ''
    headers: {}
    method: DELETE
    uri: http://127.0.0.1:33187/v2/storage/snapshots/105
  response:
    body:
      string: '{"id": 108, "status": "waiting", "url": "http://127.0.0.1:33187/v2/storage/jobs/108",
        "operationName": "tableSnapshotDelete", "operationParams": [], "createdTime":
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
    uri: http://127.0.0.1:33187/v2/storage/jobs/108
  response:
    body:
      string: '{"id": 108, "status": "processing", "url": "http://127.0.0.1:33187/v2/storage/jobs/108",
        "operationName": "tableSnapshotDelete", "operationParams": [], "createdTime":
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
    uri: http://127.0.0.1:33187/v2/storage/jobs/108
  response:
    body:
      string: '{"id": 108, "status": "success", "url": "http://127.0.0.1:33187/v2/storage/jobs/108",
        "operationName": "tableSnapshotDelete", "operationParams": [], "createdTime":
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
    uri: http://127.0.0.1:33187/v2/storage/tables/in.c-kbc-iac-contract-4bfb993e.orders
  response:
    body:
      string: '{"id": "in.c-kbc-iac-contract-4bfb993e.orders", "name": "orders", "displayName":
        "orders", "primaryKey": ["id"], "isTyped": false, "isAlias": false, "rowsCount":
        0, "created": "2026-12-30T07:24:58+0000", "lastImportDate": null, "isDescriptionSystemManaged":
        true, "bucket": {"id": "in.c-kbc-iac-contract-4bfb993e", "name": "c-kbc-iac-contract-4bfb993e",
        "displayName": "kbc-iac-contract-4bfb993e", "stage": "in", "description":
        "", "backend": "snowflake", "color": null, "sharing": null, "created": "2026-12-30T07:24:57+0000",
        "idBranch": 101, "isReadOnly": false, "isLinkedBucket": false, "hasExternalSchema":
        false, "sharingParameters": []}, "columns": ["id"], "metadata": [], "columnMetadata":
        [], "definition": {"primaryKeysNames": ["id"], "columns": [{"name": "id",
        "definition": []}]}}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
version: 1
