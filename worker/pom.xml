<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.bobbin</groupId>
    <artifactId>bobbin</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>bobbin-worker</artifactId>
  <description>Localization, processes, limits, logs and auxiliary services.</description>

  <dependencies>
    <dependency>
      <groupId>dev.bobbin</groupId>
      <artifactId>bobbin-wire</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
