demo "ouaf_batch" {
  title = "Plug-in driven batch: an upload, an ad hoc job and an extract"
  say   = "Three jobs work on one SQLite database of six bills. Each is the same bundle with another template, and a few lines of plug-in."

  scene "The bank's payments are uploaded" {
    say = "One payment is for a bill that does not exist. It is reported with its file and line, and the rest of each file is committed together."
    place {
      file   = "payments-0115.csv"
      folder = "inbox"
    }
    run_job {
      flow   = bundle.payments.flow.job
      params = ["max_errors=1"]
      done   = 2
    }
    show { file = "inbox/*0115*.done" }
  }

  scene "Overdue bills are charged a fee" {
    say = "The job selects the unpaid bills, and the plug-in inserts a fee for each. A killed run would resume from its last commit."
    run_job {
      flow   = bundle.late_fees.flow.job
      params = ["business_date=2025-01-15"]
      done   = 2
    }
  }

  scene "The bills are extracted for the printer" {
    say = "Each thread writes a fixed-width file with a header, two types of record and a total."
    run_job {
      flow   = bundle.bills.flow.job
      params = ["business_date=2025-01-15", "threads=2"]
      done   = 6
    }
    show {
      file  = "outbox/*.txt"
      count = 2
    }
  }

  outro = "To have this site as your own: weir init ouaf-batch my-site"
}
