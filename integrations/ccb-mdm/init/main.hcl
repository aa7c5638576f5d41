# This site runs the CC&B to MDM integration that ships with weir.
#
#   weir validate    checks it
#   weir test        runs its tests, and the bundle's
#   weir run         runs it, on embedded queues unless --broker names RabbitMQ

bundle "ccb_mdm" {
  source = "builtin:ccb-mdm"

  # The code tables. Replace their sample rows with yours; an Oracle .dvm file
  # can stand in place of the CSV file of its name.
  dvms = "dvms/ccb-mdm"

  # A code with no row is passed on as it is. To answer it with an error instead:
  # throw_exception = { country = true, uom = true }

  # Nobody is told of errors until you ask, with a connection "smtp" block of your own:
  # notify = { technical_errors = true, connection = connection.mail, to = ["operations@utility.example"] }

  # To fill customElements, or to replace a whole mapping and its schema:
  # custom  = { sp_request = mapping.feeder }
  # sp_sync = { request = mapping.our_sp, target_request = schema.our_sp }
}

# Each flow can be extended before and after its mapping:
#
# extension "time_zone" {
#   point = bundle.ccb_mdm.sp_sync.extension_point.request_post
#   map { body = set(body["D1-SyncRequestInbound"].transformed.location.timeZone, "US/PACIFIC") }
# }
