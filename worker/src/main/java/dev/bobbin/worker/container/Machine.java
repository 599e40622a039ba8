package dev.bobbin.worker.container;

import dev.bobbin.worker.auxiliary.AuxServices;
import dev.bobbin.worker.cgroup.Cgroups;
import dev.bobbin.worker.image.Images;
import dev.bobbin.worker.localize.ResourceCache;
import dev.bobbin.worker.node.Disks;
import dev.bobbin.worker.node.FreshTokens;
import dev.bobbin.worker.node.GpuFence;
import dev.bobbin.worker.node.Gpus;
import dev.bobbin.worker.os.Accounts;
import dev.bobbin.worker.process.Supervisors;
import dev.bobbin.worker.store.WorkerStore;

/** The parts of the worker that running a container takes. */
public record Machine(
    WorkerStore store,
    Disks disks,
    ResourceCache cache,
    AuxServices services,
    Supervisors supervisors,
    LaunchScript script,
    Accounts accounts,
    Cgroups cgroups,
    Gpus gpus,
    GpuFence fence,
    Images images,
    LimitPolicy limits,
    FreshTokens freshTokens) {}
