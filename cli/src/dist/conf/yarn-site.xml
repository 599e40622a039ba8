<?xml version="1.0" encoding="UTF-8"?>
<!--
  A starting point: give this directory to a server as its configuration.
  Bobbin needs no configuration on one machine. The value below is the default.
-->
<configuration>
  <property>
    <name>yarn.resourcemanager.hostname</name>
    <value>localhost</value>
  </property>

  <!-- A worker detects its memory and cores unless they are set here.
  <property>
    <name>yarn.nodemanager.resource.memory-mb</name>
    <value>16384</value>
  </property>
  <property>
    <name>yarn.nodemanager.resource.cpu-vcores</name>
    <value>8</value>
  </property>
  -->
</configuration>
