# This site runs the ArcGIS to WACS integration that ships with weir.
#
#   weir validate                                   checks it
#   weir test                                       runs the bundle's tests
#   weir job run OUTL-BA-ARCGIS_WACS_ASSETS_SYNC    synchronises the assets now
#   weir run                                        does so every hour

variable "arcgis_url" {
  type    = string
  default = "https://gis.utility.example"
}

variable "arcgis_credentials" {
  description = "Such as { S1 = { username = \"…\", password = \"…\" } }. Set it in WEIR_VAR_arcgis_credentials."
  type        = map(map(string))
  default     = {}
  sensitive   = true
}

# Where WACS picks the files up. An s3 or sftp connection takes its place.
connection "dir" "wacs_files" {
  path = "files/wacs"
}

bundle "arcgis_wacs" {
  source = "builtin:arcgis-wacs"

  # The asset classes. Replace the sample row with yours, or set `wacs` to an
  # http connection and let OUTL-BA-WACS_OIC_GISMAPPING list them.
  dvms = "dvms/arcgis-wacs"

  servers     = { S1 = var.arcgis_url }
  credentials = var.arcgis_credentials
  destination = connection.wacs_files

  # Mails are logged until there is a server for them:
  # mail    = connection.mail
  # mail_to = ["gis-team@utility.example"]
}
