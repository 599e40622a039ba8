<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>archive</id>
  <fileSets>
    <fileSet>
      <directory>target/bobbin/bin</directory>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </fileSet>
    <fileSet>
      <directory>target/bobbin</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>completion/**</include>
        <include>conf/**</include>
        <include>lib/**</include>
        <include>systemd/**</include>
      </includes>
      <excludes>
        <exclude>lib/classes.jsa</exclude>
      </excludes>
    </fileSet>
  </fileSets>
</assembly>
