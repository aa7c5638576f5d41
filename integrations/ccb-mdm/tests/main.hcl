# The bundle as it ships. The folders below this one set its variables.

bundle "ccb_mdm" {
  source = ".."
  dvms   = "../../../dvms/ccb-mdm"
}
