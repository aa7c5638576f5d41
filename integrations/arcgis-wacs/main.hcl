# Assets go from Esri ArcGIS to Oracle Work and Asset Cloud Service (WACS), as files.
#
#   mapping_sync.hcl   which classes WACS wants
#   assets_sync.hcl    the job, and the choice between a full and an incremental load
#   layer.hcl          what a class's layer is and can do
#   incremental.hcl    what has changed
#   load.hcl           writing, delivering and remembering
#   pages.hcl          reading a layer
#   lines.hcl          a feature as WACS reads it

dvm "asset_class" {
  name        = "OUTL-BRT-ArcGIS_WACS_AssetClass"
  description = "The classes to synchronise. WACS gives AssetClass and Attributes; you give the rest."
  columns     = ["AssetClass", "Attributes", "Query", "RelativeURI", "ServerId"]
  key         = "AssetClass"
}

state "cursor" {
  description = "By class: the generation up to which changes have been delivered, and the settings they were read with."
}

state "held" {
  description = "By class and page: the [object id, GlobalID] of each asset sent. A deleted row can no longer be asked for its GlobalID."
}

state "held_count" {
  description = "By class: how many assets are held."
}

state "gone" {
  description = "By class and GlobalID: the assets whose delete has yet to be delivered."
}

state "stamp" {
  description = "The time in the last files' names. It never goes back, even if the clock does."
}

mapping "sign_in" {
  description = "How a token is asked for: by OAuth 2 with a client_id, and else by generateToken."
  params      = ["url", "who"]
  value = {
    url = coalesce(who.token_url, "${trimsuffix(url, "/")}/sharing/rest/${who.client_id != null ? "oauth2/token" : "generateToken"}")
    form = (
      who.client_id != null ?
      { f = "json", grant_type = "client_credentials", client_id = who.client_id, client_secret = who.client_secret } :
      { f = "json", username = who.username, password = who.password, client = "referer", referer = url }
    )
  }
}

connection "http" "arcgis" {
  for_each = var.servers
  url      = each.value
  format   = "json"
  headers  = { Referer = each.value } # a token from generateToken is tied to it

  token {
    enabled    = contains(keys(var.credentials), each.key)
    url        = mapping::sign_in(each.value, lookup(var.credentials, each.key)).url
    form       = mapping::sign_in(each.value, lookup(var.credentials, each.key)).form
    value      = required(coalesce(response.body.token, response.body.access_token))
    expires_in = try(response.body.expires_in, timediff(fromunixms(response.body.expires), now()))
    header     = lookup(var.credentials, each.key).parameter == null ? "X-Esri-Authorization" : null
    parameter  = lookup(var.credentials, each.key).parameter
    stale      = contains([401, 498, 499], response.status) || contains([498, 499], response.body.error.code)
  }

  # ArcGIS sends its errors inside an HTTP 200.
  error {
    when        = response.status == 429 || response.body.error.code == 429
    class       = "technical"
    code        = "rate_limited"
    message     = mapping::complaint(response.body.error)
    retry_after = try(regex("(?i)retry after (\\d+)", mapping::complaint(response.body.error))[0], response.headers["retry-after"], 60)
  }
  error {
    when    = response.body.error != null
    class   = contains([400, 403, 404, 499], response.body.error.code) ? "business" : "technical"
    code    = "arcgis_${coalesce(response.body.error.code, "error")}"
    message = mapping::complaint(response.body.error)
  }
}

mapping "complaint" {
  params = ["problem"]
  value  = join(" ", distinct(compact(concat([problem.message], tolist(problem.details)))))
}
