# Plugs a SOAP service into a bundle's extension point, to add a crew to each work order.

variable "crews_url" {
  type    = string
  default = "https://crews.utility.example/ws"
}

variable "crews_password" {
  type      = string
  sensitive = true
}

bundle "meters" {
  source = "./meters"
}

connection "http" "crews" {
  url     = var.crews_url
  soap    = "1.1"
  timeout = "10s"

  ws_security {
    username = "weir"
    password = var.crews_password
    digest   = true
  }

  # This service blames itself for everything, so say which fault no retry can mend.
  error {
    when  = response.fault.detail.reason == "UNKNOWN_POSTCODE"
    class = "business"
    code  = "no_crew"
  }
}

extension "add_crew" {
  point = bundle.meters.extension_point.before_send

  http "crew" {
    connection = connection.crews
    action     = "urn:example:crews/find"
    body       = { "{urn:example:crews}findCrew" = { postcode = body.workOrder.postcode } }
  }
  map { body = set(body.workOrder.crew, required(step.crew.findCrewResponse.crew)) }
}
