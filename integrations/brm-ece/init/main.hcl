# This site runs the BRM to ECE account synchronisation that ships with weir.
#
#   weir validate    checks it
#   weir test        runs its tests, and the bundle's
#   weir run         runs it, on embedded queues unless --broker names RabbitMQ

bundle "brm_ece" {
  source = "builtin:brm-ece"

  # The notification list, the business events and their queues. The rows are
  # samples: hold them against your BRM's own configuration.
  dvms = "dvms/brm-ece"

  # Business events are suspended until they have a way to ECE. Either post them:
  # ece = connection.ece
  # or leave IFW_SYNC_QUEUE to ECE's own Customer Updater:
  # updater = false

  # reprocess = "*/10 * * * *"
  # schemas   = { primary = "", second = "_2" }
}

# connection "http" "ece" { url = "https://ece.example.com/updates" }

# The policy can change an event, or drop it:
#
# extension "no_test_accounts" {
#   point = bundle.brm_ece.extension_point.policy
#   filter { keep = !startswith(message.headers.account, "99") }
# }
