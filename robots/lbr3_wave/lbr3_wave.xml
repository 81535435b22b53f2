<?xml version="1.0" encoding="utf-8"?>
<!-- This imports the bundled arm unchanged. The conf file and sine.py make it wave. -->
<namespace name="lbr3_wave">
  <import filename="bundled:lbr3/lbr3.xml" merge="true"/>
</namespace>
