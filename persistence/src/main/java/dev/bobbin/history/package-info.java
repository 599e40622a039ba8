/** Answers from the journal: where an application's time went, why it failed, and what it used. */
@NullMarked
package dev.bobbin.history;

import org.jspecify.annotations.NullMarked;
