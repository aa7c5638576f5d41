bundle "brm_ece" {
  source = ".."
  dvms   = "../../../dvms/brm-ece"
  ece    = connection.ece
}

connection "http" "ece" { url = "https://ece.invalid/updates" }

locals {
  collect         = bundle.brm_ece.flow.collect.primary
  publish         = bundle.brm_ece.flow.publish.primary
  update          = bundle.brm_ece.flow.update.primary
  acknowledge     = bundle.brm_ece.flow.acknowledge.primary
  notification    = bundle.brm_ece.queue.notification.primary
  acknowledgement = bundle.brm_ece.queue.acknowledgement.primary
}
