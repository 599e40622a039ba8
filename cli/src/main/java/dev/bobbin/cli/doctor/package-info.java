@NullMarked
package dev.bobbin.cli.doctor;

import org.jspecify.annotations.NullMarked;
