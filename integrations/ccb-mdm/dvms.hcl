# The code tables. Their rows are the site's: a file for each, named after it.

locals {
  on_miss = { for table, throw in var.throw_exception : table => throw ? "fail" : "pass" }
}

dvm "country" {
  description = "A country, and how MDM lays out its addresses."
  name        = "OUCCB_OUMDM_Country"
  columns     = ["OUCCB_CountryCode", "OUMDM_CountryCode", "OUMDM_AddressFormat"]
  key         = "OUCCB_CountryCode"
  on_miss     = local.on_miss.country
  pass_to     = "OUMDM_CountryCode"
}

dvm "cis_division" {
  description = "A CIS division."
  name        = "OUCCB_OUMDM_CISDivision"
  columns     = ["OUCCB_CISDivision", "OUMDM_CISDivision"]
  key         = "OUCCB_CISDivision"
  on_miss     = local.on_miss.cis_division
}

dvm "sa_type" {
  description = "The type of a service agreement."
  name        = "OUCCB_OUMDM_SAType"
  columns     = ["OUCCB_SAType", "OUMDM_SAType"]
  key         = "OUCCB_SAType"
  on_miss     = local.on_miss.sa_type
}

dvm "sa_status" {
  description = "The status of a service agreement."
  name        = "OUCCB_OUMDM_SAStatus"
  columns     = ["OUCCB_SAStatus", "OUMDM_SAStatus"]
  key         = "OUCCB_SAStatus"
  on_miss     = local.on_miss.sa_status
}

dvm "sic" {
  description = "A standard industrial classification."
  name        = "OUCCB_OUMDM_SIC"
  columns     = ["OUCCB_SIC", "OUMDM_SIC"]
  key         = "OUCCB_SIC"
  on_miss     = local.on_miss.sic
}

dvm "rate_info" {
  description = "A rate schedule, with what MDM needs to know of it."
  name        = "OUCCB_OUMDM_RateInfo"
  columns     = ["OUCCB_RateSchedule", "OUMDM_RateSchedule", "OUMDM_RateCode", "OUMDM_RateFormCode", "OUMDM_Jurisdiction"]
  key         = "OUCCB_RateSchedule"
  on_miss     = local.on_miss.rate_info
  pass_to     = "OUMDM_RateSchedule"
}

dvm "uom" {
  description = "A unit of measure."
  name        = "OUMDM_OUCCB_UOM"
  columns     = ["OUMDM_UOM", "OUCCB_UOM"]
  key         = "OUMDM_UOM"
  on_miss     = local.on_miss.uom
}

dvm "tou" {
  description = "A time of use."
  name        = "OUMDM_OUCCB_TOU"
  columns     = ["OUMDM_TOU", "OUCCB_TOU"]
  key         = "OUMDM_TOU"
  on_miss     = local.on_miss.tou
}

dvm "bdi" {
  description = "A bill determinant. It overrides the unit and the time of use."
  name        = "OUMDM_OUCCB_BDI"
  columns     = ["OUMDM_BDI", "OUCCB_SQI", "OUCCB_UOM", "OUCCB_TOU"]
  key         = "OUMDM_BDI"
  on_miss     = local.on_miss.bdi
  pass_to     = "OUCCB_SQI"
}

dvm "usage_type" {
  description = "The type of a usage period."
  name        = "OUMDM_OUCCB_UsageType"
  columns     = ["OUMDM_UsageType", "OUCCB_UsageType"]
  key         = "OUMDM_UsageType"
  on_miss     = local.on_miss.usage_type
}

# Read in both directions. A miss gives the generic number.
dvm "error_code" {
  description = "MDM's error codes, as CC&B's message numbers."
  name        = "OUCCB_OUMDM_ErrorCode"
  columns     = ["OUCCB_ErrorCode", "OUMDM_ErrorCode"]
  key         = "OUMDM_ErrorCode"
  on_miss     = "null"
}
