# A utility's site: the bundle, and one extension of its own.

bundle "ccb_mdm" {
  source          = "builtin:ccb-mdm"
  dvms            = "dvms/ccb-mdm"
  throw_exception = { country = true }
  retry           = { attempts = 3, backoff = "20ms" }
}

extension "feeder" {
  point = bundle.ccb_mdm.sp_sync.extension_point.request_post
  call "gis" { flow = flow.gis }
  map { body = set(body["D1-SyncRequestInbound"].transformed.customElements.feeder, step.gis.feeder) }
}
