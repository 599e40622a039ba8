/** Runs containers in OCI images, with skopeo, umoci and runc. */
@NullMarked
package dev.bobbin.worker.image;

import org.jspecify.annotations.NullMarked;
