<AccountStatusUpdate>
  <PIN_FLD_NAME type="STR" id="0">AccountStatusUpdate</PIN_FLD_NAME>
  <PIN_FLD_ACCOUNT_OBJ type="POID" id="0">0.0.0.1 /account 1042 0</PIN_FLD_ACCOUNT_OBJ>
  <PIN_FLD_EVENTS type="ARRAY" id="0">
    <PIN_FLD_POID type="POID" id="0">0.0.0.1 /event/customer/status 90402 0</PIN_FLD_POID>
    <PIN_FLD_ACCOUNT_OBJ type="POID" id="0">0.0.0.1 /account 1042 0</PIN_FLD_ACCOUNT_OBJ>
    <PIN_FLD_END_T type="TSTAMP" id="0">1767254400</PIN_FLD_END_T>
    <PIN_FLD_STATUSES type="ARRAY" id="0">
      <PIN_FLD_STATUS type="ENUM" id="0">10100</PIN_FLD_STATUS>
    </PIN_FLD_STATUSES>
    <PIN_FLD_STATUSES type="ARRAY" id="1">
      <PIN_FLD_STATUS type="ENUM" id="0">10102</PIN_FLD_STATUS>
    </PIN_FLD_STATUSES>
    <PIN_FLD_DESCR type="STR" id="0">seen by the policy</PIN_FLD_DESCR>
  </PIN_FLD_EVENTS>
</AccountStatusUpdate>
