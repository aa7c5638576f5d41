<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02">
  <BkToCstmrStmt>
    <GrpHdr><MsgId>M-0001</MsgId><CreDtTm>2027-01-06T05:00:00Z</CreDtTm></GrpHdr>
    <Stmt>
      <Id>2027-001</Id>
      <CreDtTm>2027-01-06T05:00:00Z</CreDtTm>
      <Acct><Id><Othr><Id>00417</Id></Othr></Id></Acct>
      <Bal><Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">10.00</Amt><CdtDbtInd>DBIT</CdtDbtInd><Dt><Dt>2027-01-04</Dt></Dt></Bal>
      <Bal><Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">109.80</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2027-01-05</Dt></Dt></Bal>
      <Ntry>
        <Amt Ccy="EUR">120.10</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>BOOK</Sts>
        <BookgDt><Dt>2027-01-04</Dt></BookgDt><BkTxCd/>
        <NtryDtls>
          <TxDtls><RmtInf><Ustrd>Bill 7</Ustrd><Ustrd>O'Neill</Ustrd></RmtInf></TxDtls>
          <TxDtls><RmtInf><Strd><CdtrRefInf><Ref>RF0008</Ref></CdtrRefInf></Strd></RmtInf></TxDtls>
        </NtryDtls>
      </Ntry>
      <Ntry><Amt Ccy="EUR">55.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>PDNG</Sts><BkTxCd/></Ntry>
      <Ntry>
        <Amt Ccy="EUR">0.30</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>BOOK</Sts>
        <BookgDt><DtTm>2027-01-05T23:30:00-05:00</DtTm></BookgDt><BkTxCd/>
      </Ntry>
    </Stmt>
  </BkToCstmrStmt>
</Document>
