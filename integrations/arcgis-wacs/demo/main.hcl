# A water utility's site. Its ArcGIS and its WACS are the flows in stand_ins.hcl.

variable "weir_url" {
  type    = string
  default = "http://127.0.0.1:8420"
}

connection "http" "wacs" {
  url = "${var.weir_url}/wacs/gisIntegrationConfiguration"
}

connection "dir" "wacs_files" {
  path = "to-wacs"
}

bundle "arcgis_wacs" {
  source      = "builtin:arcgis-wacs"
  dvms        = "dvms/arcgis-wacs"
  servers     = { S1 = var.weir_url }
  wacs        = connection.wacs
  destination = connection.wacs_files
  schedule    = { assets = "", mappings = "" }
}
