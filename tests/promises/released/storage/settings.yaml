kind: vault
variables:
  region: eu
  password: ${secret.PASSWORD}
