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
