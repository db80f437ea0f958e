name: SQL Server

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    # The first LTS release with a gcc-16 package, which `make test` installs.
    runs-on: ubuntu-26.04
    timeout-minutes: 30
    env:
      ETLRELAY_TEST_SERVER: 127.0.0.1:1433
      ETLRELAY_TEST_USER: sa
      # For a container that lives as long as the job, on loopback.
      ETLRELAY_TEST_PASSWORD: Scratch-passw0rd
    services:
      sql-server:
        image: mcr.microsoft.com/mssql/server:2022-latest
        env:
          ACCEPT_EULA: "Y"
          MSSQL_SA_PASSWORD: Scratch-passw0rd
        ports:
          - 127.0.0.1:1433:1433
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -C -U sa -P Scratch-passw0rd -Q 'SELECT 1'"
          --health-interval 5s --health-retries 30
    steps:
      - uses: actions/checkout@v4
      - run: make test
