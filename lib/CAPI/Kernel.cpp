//===- Kernel.cpp - Asking about a kernel ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "Core/Code/ParameterRoles.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

se_error *se_kernel_get_info(se_kernel *Kernel, se_kernel_info *Out) {
  return Call(__func__)
      .kernel(Kernel)
      .output(Out, "the info")
      .run([&]() -> Error {
        const KernelImpl &K = unwrap(Kernel);
        const ParameterList &Parameters = K.getParameters();
        *Out = {Out->struct_size,

                K.getName().c_str(),
                K.getDemangledName().c_str(),
                K.getHandle(),
                Parameters.isKnown(),
                Parameters.get().data(),
                Parameters.get().size(),
                K.getInfo().RegistersPerThread,
                K.getLimits().getMaxThreads(),
                K.getInfo().StaticSharedBytes,
                K.getLimits().getMaxDynamicSharedBytes(),
                K.getInfo().LocalBytesPerThread};
        return Error::success();
      });
}

se_error *se_kernel_check_signature(se_kernel *Kernel,
                                    const se_argument_type *Types,
                                    size_t Count) {
  return Call(__func__)
      .kernel(Kernel)
      .array(Types, Count, "the array of types")
      .run([&] {
        return unwrap(Kernel).getParameters().check({Types, Count});
      });
}

se_error *se_kernel_check_elements(se_kernel *Kernel,
                                   const se_argument_type *Types,
                                   const SE_ElementType *Elements,
                                   size_t Count) {
  return Call(__func__)
      .kernel(Kernel)
      .array(Types, Count, "the array of types")
      .array(Elements, Count, "the array of elements")
      .run([&] {
        const ParameterList &Parameters = unwrap(Kernel).getParameters();
        if (Error E = Parameters.check({Types, Count}))
          return E;
        return Parameters.checkElements({Types, Count}, {Elements, Count});
      });
}

se_error *se_kernel_get_element_type(se_kernel *Kernel, size_t Index,
                                     SE_ElementType *Out) {
  return Call(__func__).kernel(Kernel).result(Out).run([&]() -> Error {
    const ParameterList &Parameters = unwrap(Kernel).getParameters();
    if (Parameters.isKnown() && Index >= Parameters.get().size())
      return invalidArgument("there is no parameter {0}, as the code has {1}",
                             Index, Parameters.get().size());
    if (const auto Elements = Parameters.findElements();
        Index < Elements.size())
      *Out = Elements[Index];
    return Error::success();
  });
}

se_error *se_kernel_get_roles(se_kernel *Kernel, se_parameter_role *Roles,
                              size_t Count) {
  Call C(__func__);
  if (C.kernel(Kernel).isOK() && Count)
    C.output(Roles, "the array of roles");
  return C.perform([&]() -> Error {
    const std::vector<se_parameter_role> Found = findRoles(unwrap(Kernel));
    if (Count != Found.size())
      return invalidArgument("{0} roles are asked for, but the code has {1} "
                             "parameters",
                             Count, Found.size());
    for (size_t I = 0; I < Count; ++I) {
      se_parameter_role Role = Found[I];
      Role.struct_size = Roles->struct_size;
      std::memcpy(reinterpret_cast<char *>(Roles) + I * Role.struct_size, &Role,
                  sizeof(Role));
    }
    return Error::success();
  });
}

se_error *se_kernel_declare_uses(se_kernel *Kernel,
                                 const se_parameter_use *Uses, size_t Count) {
  return Call(__func__)
      .kernel(Kernel)
      .array(Uses, Count, "the array of uses")
      .run([&] {
        return unwrap(Kernel).getUses().declare({Uses, Count});
      });
}

se_error *se_kernel_get_occupancy(se_kernel *Kernel, const uint32_t Block[3],
                                  size_t SharedBytes, uint32_t *Out) {
  return Call(__func__)
      .kernel(Kernel)
      .pointer(Block, "the block")
      .result(Out)
      .perform([&] {
        return unwrap(Kernel)
            .getOccupancy({Block[0], Block[1], Block[2]}, SharedBytes)
            .moveInto(*Out);
      });
}

se_error *se_kernel_get_cluster_occupancy(se_kernel *Kernel,
                                          const uint32_t Block[3],
                                          const uint32_t Cluster[3],
                                          size_t SharedBytes, uint32_t *Out) {
  return Call(__func__)
      .kernel(Kernel)
      .pointer(Block, "the block")
      .pointer(Cluster, "the cluster")
      .result(Out)
      .perform([&] {
        return unwrap(Kernel)
            .getClusterOccupancy({Block[0], Block[1], Block[2]},
                                 {Cluster[0], Cluster[1], Cluster[2]},
                                 SharedBytes)
            .moveInto(*Out);
      });
}

se_error *se_kernel_get_max_cooperative_grid_size(se_kernel *Kernel,
                                                  const uint32_t Block[3],
                                                  size_t SharedBytes,
                                                  uint32_t *Out) {
  return Call(__func__)
      .kernel(Kernel)
      .pointer(Block, "the block")
      .result(Out)
      .perform([&] {
        return unwrap(Kernel)
            .getMaxCooperativeGrid({Block[0], Block[1], Block[2]}, SharedBytes)
            .moveInto(*Out);
      });
}

se_error *se_kernel_get_suggested_block_size(se_kernel *Kernel,
                                             size_t SharedBytes,
                                             uint32_t *Out) {
  return Call(__func__).kernel(Kernel).result(Out).perform([&] {
    return unwrap(Kernel).suggestBlockSize(SharedBytes).moveInto(*Out);
  });
}
