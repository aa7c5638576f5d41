# Small, valid messages for the tests. Each takes the codes that differ from these,
# and how many times its repeating elements occur.

locals {
  known = {
    country = "USA", cis_division = "CA", sa_type = "E-RES", sa_status = "20", sic = "0172", rate_info = "ER-FLAT"
    uom     = "THERM", tou = "SHOULDER", usage_type = "SCALAR", bdi = null, quantity = "10.50"
  }
  ccb    = "urn:weir:ccb-mdm:ccb"
  mdm    = "urn:weir:ccb-mdm:mdm"
  period = { startDateTime = "2026-01-01T00:00:00Z", endDateTime = "2026-02-01T00:00:00Z" }
}

mapping "code" {
  params = ["codes", "table"]
  value  = merge(local.known, codes)[table]
}

mapping "sync" {
  params = ["mo", "snapshot"]
  value = {
    sendDetails = { "@xmlns" = local.ccb, syncRequestId = "007", createDateTime = local.period.startDateTime, mo = mo, pkValue1 = "01", finalSnapshot = snapshot }
  }
}

mapping "characteristics" {
  params = ["n"]
  value  = [for i in range(n) : { characteristicType = "T${i}", effectiveDate = "2026-01-01", characteristicValue = i }]
}

mapping "sp" {
  params = ["codes", "n"]
  value = mapping::sync("SP", {
    spInfo = { spId = "01", spType = "E-RES", spStatus = "R", characteristic = mapping::characteristics(n) }
    premiseInfo = {
      premiseId   = "02"
      cisDivision = mapping::code(codes, "cis_division")
      address     = { country = mapping::code(codes, "country"), address1 = "1 Elm Row", address2 = "", address3 = "Rear", address4 = "Bell 2" }
    }
    customElements = { feeder = "F1" }
  })
}

mapping "sa" {
  params = ["codes", "n"]
  value = mapping::sync("SA", {
    saInfo = {
      saId           = "01"
      cisDivision    = mapping::code(codes, "cis_division")
      saType         = mapping::code(codes, "sa_type")
      saStatus       = mapping::code(codes, "sa_status")
      startDate      = "2026-01-01"
      sicCode        = mapping::code(codes, "sic")
      rateHistory    = [for i in range(n) : { effectiveDate = "2026-01-0${i + 1}", rateSchedule = mapping::code(codes, "rate_info") }]
      saSp           = [for i in range(n) : { saSpId = i, spId = i, startDateTime = local.period.startDateTime, usageFlag = "+" }]
      characteristic = mapping::characteristics(n)
    }
    accountInfo = { accountId = "03" }
    personInfo = {
      personId         = "04"
      personOrBusiness = "P"
      name             = "Okafor, Ada"
      phone            = [for i in range(n) : { phoneType = "HOME", phoneNumber = "555-010${i}" }]
      mailingAddress   = { country = mapping::code(codes, "country"), address1 = "1 Elm Row" }
    }
  })
}

mapping "mdm_errors" {
  params = ["codes"]
  value  = [for i, code in codes : { sequence = i + 1, errorCode = code, messageText = "Refused." }]
}

mapping "sync_ack" {
  params = ["errors"]
  value  = { syncResponse = { "@xmlns" = local.mdm, externalReferenceId = "007", exceptionInfo = mapping::mdm_errors(errors) } }
}

mapping "bd_request" {
  params = ["codes", "n"]
  value = {
    sendDetails = {
      "@xmlns"       = local.ccb
      usageId        = "007"
      saId           = "01"
      accountId      = "03"
      billMode       = "ONLINE"
      user           = "AOKAFOR"
      intervalPeriod = local.period
      ratePeriod     = [for i in range(n) : merge(local.period, { rateSchedule = mapping::code(codes, "rate_info") })]
    }
  }
}

mapping "usage" {
  params = ["content"]
  value  = { "D2-UsageTranOutboundMesg" = merge({ "@xmlns" = local.mdm, externalId = "007", usExternalId = "01" }, content) }
}

mapping "bd_response" {
  params = ["codes", "n"]
  value = mapping::usage({
    usagePeriod = [for i in range(n) : merge(local.period, {
      usageType       = mapping::code(codes, "usage_type")
      serviceQuantity = [for j in range(n) : { for name in ["bdi", "uom", "tou", "quantity"] : name => mapping::code(codes, name) }]
    })]
    scalarRead = [for i in range(n) : {
      spExternalId  = i
      meterId       = "M${i}"
      uom           = "THERM"
      startDateTime = local.period.startDateTime
      startReading  = 0
      endDateTime   = local.period.endDateTime
      endReading    = 10.50
      quantity      = 10.50
    }]
  })
}

mapping "repl_read_refusal" {
  params = ["numbers"]
  value = {
    replacementReadResponse = {
      "@xmlns"            = local.ccb
      externalReferenceId = "007"
      exceptionInfo       = [for i, number in numbers : { sequence = i + 1, messageCategory = 2, messageNumber = number }]
    }
  }
}
