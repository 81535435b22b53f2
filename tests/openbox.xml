<?xml version="1.0" encoding="UTF-8"?>
<openbox_config xmlns="http://openbox.org/3.4/rc">
  <!-- To focus on a click, Openbox holds each click back until it has seen it. On a busy machine, keys that were
       pressed later would then arrive first. So it has no mouse bindings here, and Qt asks for the focus itself. -->
  <mouse/>
</openbox_config>
