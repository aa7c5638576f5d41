# Assets go from Esri ArcGIS to Oracle Work and Asset Cloud Service (WACS), as files.
#
#   mapping_sync.hcl   which classes WACS wants
#   assets_sync.hcl    the job, and its full and incremental loads
#   servers.hcl        signing in, and which replies are errors
#   layer.hcl          what a class's layer is and can do
#   changes.hcl        which of its rows have changed
#   pages.hcl          reading them
#   lines.hcl          a feature as WACS reads it
#   load.hcl           writing and delivering
#   held.hcl           what WACS has, and so what to delete
#   notify.hcl         mails

dvm "asset_class" {
  name        = "OUTL-BRT-ArcGIS_WACS_AssetClass"
  description = "The classes to synchronise. WACS gives AssetClass and Attributes; you give the rest."
  columns     = ["AssetClass", "Attributes", "Query", "RelativeURI", "ServerId"]
  key         = "AssetClass"
}
