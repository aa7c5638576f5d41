# A site that changes all it can: two schemas, XML, its own business event,
# routes and policy, and ECE's own updater.

bundle "brm_ece" {
  source  = "../.."
  dvms    = "dvms"
  schemas = { primary = "", second = "_2" }
  format  = "xml"
  queues  = { CRM = queue.crm }
  updater = false
}

queue "crm" {}

extension "policy" {
  point = bundle.brm_ece.extension_point.policy
  filter { keep = message.headers.account != "99" }
  map { body = set(body.PIN_FLD_DESCR, "seen by the policy") }
}

locals {
  collect      = bundle.brm_ece.flow.collect.second
  publish      = bundle.brm_ece.flow.publish.second
  notification = bundle.brm_ece.queue.notification.second
}
