<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <!-- The root is not the parent: these jars keep the versions that they were released with. -->
  <parent>
    <groupId>dev.bobbin</groupId>
    <artifactId>bobbin-versions</artifactId>
    <version>0.1.0</version>
    <relativePath>../../versions/pom.xml</relativePath>
  </parent>
  <artifactId>bobbin-tests-livy</artifactId>
  <packaging>pom</packaging>
  <description>Livy's server, for the long tests.</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.livy</groupId>
      <artifactId>livy-server</artifactId>
      <version>0.7.1-incubating</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals><goal>copy-dependencies</goal></goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/jars</outputDirectory>
              <silent>true</silent>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
