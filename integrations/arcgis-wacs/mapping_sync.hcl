locals {
  longest_value = 2000 # what a lookup of Oracle Integration holds
}

flow "mapping_sync" {
  name         = "OUTL-BA-WACS_OIC_GISMAPPING"
  description  = "Makes the DVM's classes and attributes those of WACS's active GIS mappings. What you typed in its other columns stays."
  error_policy = error_policy.report["mapping_sync"]

  schedule {
    enabled = var.wacs != null && !empty(var.schedule.mappings)
    cron    = var.schedule.mappings
    zone    = var.zone
  }
  fail {
    when    = var.wacs == null
    code    = "not_configured"
    message = "Set the bundle's variable wacs to an http connection for WACS."
  }
  http {
    enabled    = var.wacs != null
    connection = var.wacs
    method     = var.wacs_request.method
    body       = var.wacs_request.body
    format     = "json"
  }
  map {
    body = [for m in var::wacs_mappings(body) : { AssetClass = required(m.AssetClass), Attributes = join(",", tolist(m.Attributes)) }]
  }
  fail {
    when    = empty(body)
    code    = "no_mappings"
    message = "WACS's reply holds no active mapping, so the DVM stays as it is. If there are some, the variable wacs_mappings does not fit the reply."
  }
  dvm_write "changed" {
    dvm           = dvm.asset_class
    rows          = body
    delete_others = true
  }
  log {
    message = "the asset classes are those of WACS"
    fields  = step.changed
  }

  for_each {
    in = [for row in body : row if max(strlen(row.AssetClass), strlen(row.Attributes)) > local.longest_value]
    call "mail" {
      flow = flow.report
      params = {
        what    = "has a very long value"
        problem = { code = "value_too_long", message = "Its AssetClass has ${strlen(item.AssetClass)} characters and its Attributes ${strlen(item.Attributes)}. Both were stored whole, but Oracle's lookup holds at most ${local.longest_value}." }
      }
    }
  }
}

mapping "wacs_mappings" {
  description = "The default for the variable wacs_mappings. WACS's schema is not public, so this shape is an assumption."
  params      = ["reply"]
  value = [
    for m in reply.mappings : {
      AssetClass = m.assetClass
      Attributes = distinct(concat(m.assetFields[*].gisField, m.locationFields[*].gisField))
    } if upper(coalesce(m.status, "ACTIVE")) == "ACTIVE"
  ]
}
