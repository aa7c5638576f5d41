# The extract of ../jobs. It writes no header line, and quotes no cell.
http: { enabled: false }
logger: { level: ERROR }
metrics: { none: {} }
input:
  batched:
    child:
      sql_raw:
        driver: postgres
        dsn: ${DATABASE}
        query: select id, account, name, status, due::text, amount::text from bill order by id
    policy: { count: 1000, period: 100ms }
pipeline:
  threads: 1 # more would not keep the order
  processors:
    - mapping: |
        root = [this.id.string(), "A-" + this.account, this.name.uppercase(), if this.status == "O" { "open" } else { "paid" }, this.due, this.amount].join(",")
    - archive: { format: lines }
output:
  file:
    path: ${FOLDER}/bills.csv
    codec: lines
