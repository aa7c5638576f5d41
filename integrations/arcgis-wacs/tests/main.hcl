connection "dir" "out" { path = "out" }
connection "http" "wacs" { url = "https://wacs.utility.example/mappings" }

bundle "it" {
  source      = "./.."
  dvms        = "dvms"
  servers     = { S1 = "https://gis.utility.example" }
  destination = connection.out
  wacs        = connection.wacs
}

locals {
  arcgis = bundle.it.connection.arcgis["S1"]
}

mapping "lines" {
  description = "The lines of a transfer's files."
  params      = ["files"]
  value       = [for text in compact(split("\n", join("", files[*].content))) : jsondecode(text)]
}
