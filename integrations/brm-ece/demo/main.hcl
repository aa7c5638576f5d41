# An operator's site: the bundle, and a stand-in for ECE.

bundle "brm_ece" {
  source = "builtin:brm-ece"
  dvms   = "dvms/brm-ece"
}

# The offers that have reached ECE.
dvm "offers" {
  columns = ["offer", "loaded"]
  key     = "offer"
}

queue "ece" { name = "ECE (stand-in)" }

extension "ece" {
  point = bundle.brm_ece.extension_point.update
  map "missing" { body = setsubtract(descendants(body, "PIN_FLD_PRODUCT")[*].PIN_FLD_NAME, [for row in dvm.offers : row.offer if row.loaded == "yes"]) }
  fail {
    when    = !empty(step.missing)
    code    = "unknown_offer"
    message = "ECE does not know the offer ${join(", ", step.missing)}"
  }
  publish { queue = queue.ece }
}
