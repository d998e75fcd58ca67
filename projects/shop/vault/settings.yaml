kind: vault
variables:
  # Jobs read it as {{ vault.reports_password }}. Apply takes it from KBC_SECRET_REPORTS_PASSWORD, and encrypts it.
  reports_password: ${secret.REPORTS_PASSWORD}
