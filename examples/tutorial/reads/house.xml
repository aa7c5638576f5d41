<reading meter="00417">
  <register><unit>kWh</unit><start>1200.1</start><end>1530.3</end></register>
  <register><unit>thm</unit><start>88</start><end>91</end><multiplier>1.1</multiplier></register>
</reading>
