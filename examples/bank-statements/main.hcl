# Bank statements (ISO 20022 camt.053) become rows in PostgreSQL. tables.sql makes the tables.

variable "ledger_url" {
  type      = string
  sensitive = true
}

connection "sql" "ledger" {
  url = var.ledger_url
}

queue "statements" {}

mapping "signed" {
  description = "The amount of an entry or a balance, negative for a debit."
  params      = ["of"]
  value       = of.Amt * required({ CRDT = 1, DBIT = -1 }[of.CdtDbtInd])
}

mapping "balance" {
  description = "A statement's one balance of any of these types."
  params      = ["statement", "types"]
  value       = required(one([for b in statement.Bal : b if contains(types, b.Tp.CdOrPrtry.Cd)]))
}

mapping "references" {
  description = "What the payers of an entry wrote, as free text or as a creditor's reference."
  params      = ["entry"]
  value = compact(flatten([for tx in flatten(entry.NtryDtls[*].TxDtls[*]) : [
    tx.RmtInf.Ustrd[*], tx.RmtInf.Strd[*].CdtrRefInf.Ref,
  ]]))
}

flow "load" {
  consume {
    queue  = queue.statements
    format = "xml"
    id     = body.Document.BkToCstmrStmt.GrpHdr.MsgId
  }

  # All the rows of a message commit together.
  for_each {
    in = required(body.Document.BkToCstmrStmt).Stmt

    map "statement" {
      body = {
        account = required(coalesce(item.Acct.Id.IBAN, item.Acct.Id.Othr.Id))
        id      = required(item.Id)
        opening = mapping::signed(mapping::balance(item, ["OPBD", "PRCD"]))
        closing = mapping::signed(mapping::balance(item, ["CLBD"]))
        digest  = sha256(xmlencode({ statement = item }))
        entries = [for e in item.Ntry : e if e.Sts == "BOOK"]
      }
    }
    fail {
      when    = length(distinct([for amount in concat(item.Bal[*].Amt, item.Ntry[*].Amt) : amount["@Ccy"]])) > 1
      code    = "mixed_currencies"
      message = "The statement ${item.Id} has several currencies."
    }
    fail {
      when    = step.statement.opening + sum([for e in step.statement.entries : mapping::signed(e)]) != step.statement.closing
      code    = "out_of_balance"
      message = "The entries of ${item.Id} do not lead from ${step.statement.opening} to ${step.statement.closing}."
    }

    # A message can come twice. The same statement then changes nothing, and another with its id is refused.
    sql "stored" {
      connection = connection.ledger
      statement  = <<-SQL
        insert into statement select :account, :id, :opening, :closing, :digest
        where not exists (select from statement where digest = :digest)
      SQL
      params     = step.statement
    }
    filter { keep = step.stored.changed == 1 }

    for_each {
      in = step.statement.entries
      sql {
        connection = connection.ledger
        statement  = "insert into entry values (:account, :statement, :line, :booked, :amount, :currency, :reference)"
        params = {
          account   = step.statement.account
          statement = step.statement.id
          line      = loop.index + 1
          booked    = coalesce(item.BookgDt.Dt, substr(item.BookgDt.DtTm, 0, 10))
          amount    = mapping::signed(item)
          currency  = item.Amt["@Ccy"]
          reference = join(" ", mapping::references(item))
        }
      }
    }
  }
}
