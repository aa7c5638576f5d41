<reading meter="00932">
  <register><unit>gal</unit><start>40</start><end>65</end></register>
</reading>
