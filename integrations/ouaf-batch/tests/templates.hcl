test "an ad hoc job binds its date and extras, and goes on past a bad record" {
  flow   = bundle.ad_hoc.flow.job
  params = { extra = { region = "south" } }
  mock {
    check = body.business_date == "2025-01-15" && body.region == "south"
    body  = [{ id = -1 }, { id = 2 }]
  }
  expect {
    error {
      code    = "negative"
      message = "id=-1: no such account"
    }
  }
  expect {
    queue = queue.told
    check = body.selectedFields.id == 2 && !body.isFirst && !body.isLast
  }
}

test "one bad record too many goes to error post-processing" {
  flow = bundle.ad_hoc.flow.job
  mock { body = [{ id = -1 }, { id = -2 }] }
  expect {
    error { message = "than max_errors = 1 allows" }
  }
  expect {
    queue = queue.told
    check = body.error.item == "id=-2"
  }
}

test "a delimited extract rolls, and each file has its own total" {
  flow = bundle.delimited.flow.job
  mock {
    connection = connection.db
    body       = [{ id = 1, amount = 1.10 }, { id = 2, amount = 2.20 }, { id = 3, amount = 0.05 }]
  }
  mock {
    connection = connection.folder
    check = [
      join(" ", request.files[*].name) == "F1-PDBEX_1_1_2025-01-15_1.csv F1-PDBEX_1_1_2025-01-15_2.csv",
      request.files[0].content == "id,amount\n1,1.10\n2,2.20\ntotal,3.30\n",
      request.files[1].content == "id,amount\n3,0.05\ntotal,0.05\n",
    ]
  }
}

test "an extract of nothing is a file with a total of zero" {
  flow = bundle.delimited.flow.job
  mock { connection = connection.db }
  mock { check = request.files[0].content == "total,0\n" }
}

test "an XML extract knows its first and last records" {
  flow = bundle.xml.flow.job
  mock {
    connection = connection.db
    body       = [{ id = 1 }, { id = 2 }]
  }
  mock {
    check = [
      request.files[0].name == "CM-XML_1_1_2025-01-15.xml",
      join(" ", [for r in body : "${r.bill["@first"]}/${r.bill["@last"]}"]) == "true/false false/true",
    ]
  }
}

test "an upload renames each file by its outcome" {
  flow = bundle.upload.flow.job
  mock {
    when = request.action == "list"
    body = ["a.csv", "b.csv"]
  }
  mock {
    when = request.action == "read"
    reply { body = "qty\nmany\n" }
    reply { body = "qty\n7\n" }
  }
  mock {
    when = request.action == "rename"
    reply { check = request.to == "a.csv.1.error" }
    reply { check = request.to == "b.csv.1.done" }
  }
  mock {
    connection = connection.db
    count      = 1
    check      = body.file == "b.csv" && body.qty == 7
  }
  expect {
    error {
      code    = "file_rejected"
      message = "a.csv line 2"
    }
  }
}

test "an upload can insist on a file" {
  flow = bundle.upload.flow.job
  mock {}
  expect {
    error { code = "no_file" }
  }
}
