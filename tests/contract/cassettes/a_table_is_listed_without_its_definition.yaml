interactions:
- request:
    body: name=kbc-iac-contract-72385527&stage=in&description=
    headers:
      Content-Type:
      - application/x-www-form-urlencoded
    method: POST
    uri: http://127.0.0.1:46719/v2/storage/buckets
  response:
    body:
      string: '{"id": "in.c-kbc-iac-contract-72385527", "name": "c-kbc-iac-contract-72385527",
        "displayName": "kbc-iac-contract-72385527", "stage": "in", "description":
        "", "backend": "snowflake", "color": null, "sharing": null, "created": "2026-12-30T07:24:56+0000",
        "idBranch": 101, "isReadOnly": false, "isLinkedBucket": false, "hasExternalSchema":
        false, "sharingParameters": [], "metadata": [], "linkedBy": []}'
    headers:
      Content-Type:
      - application/json
    status:
      code: 201
      message: CREATED
- request:
    body: '{"name": "orders", "primaryKeysNames": ["id"], "columns": [{"name": "id",
      "basetype": "INTEGER"}, {"name": "day", "basetype": "DATE"}]}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:46719/v2/storage/buckets/in.c-kbc-iac-contract-72385527/tables-definition
  response:
    body:
      string: '{"id": 103, "status": "waiting", "url": "http://127.0.0.1:46719/v2/storage/jobs/103",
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
    uri: http://127.0.0.1:46719/v2/storage/jobs/103
  response:
    body:
      string: '{"id": 103, "status": "processing", "url": "http://127.0.0.1:46719/v2/storage/jobs/103",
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
    uri: http://127.0.0.1:46719/v2/storage/jobs/103
  response:
    body:
      string: '{"id": 103, "status": "success", "url": "http://127.0.0.1:46719/v2/storage/jobs/103",
        "operationName": "tableDefinitionCreate", "operationParams": [], "createdTime":
        "2026-12-30T07:24:56+0000", "creatorToken": "[filtered]", "results": {"id":
        "in.c-kbc-iac-contract-72385527.orders", "name": "orders", "displayName":
        "orders", "primaryKey": ["id"], "isTyped": true, "isAlias": false, "rowsCount":
        0, "created": "2026-12-30T07:24:56+0000", "lastImportDate": null, "isDescriptionSystemManaged":
        true, "bucket": {"id": "in.c-kbc-iac-contract-72385527", "name": "c-kbc-iac-contract-72385527",
        "displayName": "kbc-iac-contract-72385527", "stage": "in", "description":
        "", "backend": "snowflake", "color": null, "sharing": null, "created": "2026-12-30T07:24:56+0000",
        "idBranch": 101, "isReadOnly": false, "isLinkedBucket": false, "hasExternalSchema":
        false, "sharingParameters": []}, "columns": ["id", "day"], "metadata": [],
        "columnMetadata": {"id": [{"id": "2106359303", "key": "KBC.datatype.type",
        "value": "NUMBER", "provider": "storage", "timestamp": "2026-12-30T07:24:56+0000"},
        {"id": "888709483", "key": "KBC.datatype.nullable", "value": "", "provider":
        "storage", "timestamp": "2026-12-30T07:24:56+0000"}, {"id": "2660591783",
        "key": "KBC.datatype.basetype", "value": "INTEGER", "provider": "storage",
        "timestamp": "2026-12-30T07:24:56+0000"}, {"id": "1221131936", "key": "KBC.datatype.length",
        "value": "38,0", "provider": "storage", "timestamp": "2026-12-30T07:24:56+0000"}],
        "day": [{"id": "299414418", "key": "KBC.datatype.type", "value": "DATE", "provider":
        "storage", "timestamp": "2026-12-30T07:24:56+0000"}, {"id": "3183608013",
        "key": "KBC.datatype.nullable", "value": "1", "provider": "storage", "timestamp":
        "2026-12-30T07:24:56+0000"}, {"id": "397396225", "key": "KBC.datatype.basetype",
        "value": "DATE", "provider": "storage", "timestamp": "2026-12-30T07:24:56+0000"}]},
        "definition": {"primaryKeysNames": ["id"], "columns": [{"name": "day", "definition":
        {"type": "DATE", "nullable": true}, "basetype": "DATE"}, {"name": "id", "definition":
        {"type": "NUMBER", "nullable": false, "length": "38,0"}, "basetype": "INTEGER"}]}}}'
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
    uri: http://127.0.0.1:46719/v2/storage/buckets/in.c-kbc-iac-contract-72385527/tables?include=columns
  response:
    body:
      string: '[{"id": "in.c-kbc-iac-contract-72385527.orders", "name": "orders",
        "displayName": "orders", "primaryKey": ["id"], "isTyped": true, "isAlias":
        false, "rowsCount": 0, "created": "2026-12-30T07:24:56+0000", "lastImportDate":
        null, "isDescriptionSystemManaged": true, "columns": ["id", "day"]}]'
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
    uri: http://127.0.0.1:46719/v2/storage/tables?include=metadata
  response:
    body:
      string: '[{"id": "in.c-kbc-iac-contract-72385527.orders", "name": "orders",
        "displayName": "orders", "primaryKey": ["id"], "isTyped": true, "isAlias":
        false, "rowsCount": 0, "created": "2026-12-30T07:24:56+0000", "lastImportDate":
        null, "isDescriptionSystemManaged": true, "metadata": []}]'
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
    uri: http://127.0.0.1:46719/v2/storage/tables/in.c-kbc-iac-contract-72385527.orders
  response:
    body:
      string: '{"id": "in.c-kbc-iac-contract-72385527.orders", "name": "orders", "displayName":
        "orders", "primaryKey": ["id"], "isTyped": true, "isAlias": false, "rowsCount":
        0, "created": "2026-12-30T07:24:56+0000", "lastImportDate": null, "isDescriptionSystemManaged":
        true, "bucket": {"id": "in.c-kbc-iac-contract-72385527", "name": "c-kbc-iac-contract-72385527",
        "displayName": "kbc-iac-contract-72385527", "stage": "in", "description":
        "", "backend": "snowflake", "color": null, "sharing": null, "created": "2026-12-30T07:24:56+0000",
        "idBranch": 101, "isReadOnly": false, "isLinkedBucket": false, "hasExternalSchema":
        false, "sharingParameters": []}, "columns": ["id", "day"], "metadata": [],
        "columnMetadata": {"id": [{"id": "2106359303", "key": "KBC.datatype.type",
        "value": "NUMBER", "provider": "storage", "timestamp": "2026-12-30T07:24:56+0000"},
        {"id": "888709483", "key": "KBC.datatype.nullable", "value": "", "provider":
        "storage", "timestamp": "2026-12-30T07:24:56+0000"}, {"id": "2660591783",
        "key": "KBC.datatype.basetype", "value": "INTEGER", "provider": "storage",
        "timestamp": "2026-12-30T07:24:56+0000"}, {"id": "1221131936", "key": "KBC.datatype.length",
        "value": "38,0", "provider": "storage", "timestamp": "2026-12-30T07:24:56+0000"}],
        "day": [{"id": "299414418", "key": "KBC.datatype.type", "value": "DATE", "provider":
        "storage", "timestamp": "2026-12-30T07:24:56+0000"}, {"id": "3183608013",
        "key": "KBC.datatype.nullable", "value": "1", "provider": "storage", "timestamp":
        "2026-12-30T07:24:56+0000"}, {"id": "397396225", "key": "KBC.datatype.basetype",
        "value": "DATE", "provider": "storage", "timestamp": "2026-12-30T07:24:56+0000"}]},
        "definition": {"primaryKeysNames": ["id"], "columns": [{"name": "day", "definition":
        {"type": "DATE", "nullable": true}, "basetype": "DATE"}, {"name": "id", "definition":
        {"type": "NUMBER", "nullable": false, "length": "38,0"}, "basetype": "INTEGER"}]}}'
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
    uri: http://127.0.0.1:46719/v2/storage/tables/in.c-kbc-iac-contract-72385527.orders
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
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:46719/v2/storage/buckets/in.c-kbc-iac-contract-72385527/tables
  response:
    body:
      string: '[]'
    headers:
      Content-Type:
      - application/json
    status:
      code: 200
      message: OK
version: 1
