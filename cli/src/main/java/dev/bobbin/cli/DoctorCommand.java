package dev.bobbin.cli;

import dev.bobbin.cli.client.Connection;
import dev.bobbin.cli.doctor.Doctor;
import dev.bobbin.cli.doctor.Findings;
import dev.bobbin.cli.text.Screen;
import dev.bobbin.settings.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "doctor",
    description = "Check the configuration, reachability, clocks, the database and the scheduler.")
final class DoctorCommand implements Callable<Integer> {
  @Mixin private ClusterOptions cluster = new ClusterOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Findings findings = new Findings();
    Doctor doctor = new Doctor(findings);
    Optional<Path> conf = cluster.configuration();
    Optional<Settings> settings = conf.flatMap(doctor::checkConfiguration);
    settings.ifPresent(doctor::checkDatabase);
    if (conf.isEmpty() || settings.isPresent()) {
      try (Connection connection = cluster.connect(new Screen())) {
        doctor.checkManagers(connection.settings(), connection.bearerToken());
        if (connection.bearerToken() != null) {
          doctor.checkWorkers(connection::nodes);
        }
      }
    }
    return findings.problems() == 0 ? 0 : 1;
  }
}
