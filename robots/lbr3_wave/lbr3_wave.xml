<?xml version="1.0" encoding="utf-8"?>
<!-- The bundled arm as it is. What makes it wave is in its conf file, and in sine.py. -->
<namespace name="lbr3_wave">
  <import filename="bundled:lbr3/lbr3.xml" merge="true"/>
</namespace>
