// A stage is the part of a pipeline that each backend implements for itself, such as dedispersing a
// chunk or transforming a series. Every stage follows these rules:
//
// - A call has finished when it returns.
// - It allocates its memory on construction, and refers to its worker and the plans in its Spec.
// - It gives the same bits for any number of threads and any size of chunk, batch or workspace.
#pragma once

#include <map>
#include <memory>
#include <typeindex>

#include "stretto/base/types.hpp"

namespace stretto {

/// The least device memory that a stage needs, and the amount beyond which it gets no faster.
struct Footprint {
  Index least = 0;
  Index preferred = least;
};

/// The base of every stage's interface. Each also defines `Spec`, from which the stage is made.
class Stage {
 public:
  /// An interface sets this to true if schedules ask Backend::footprint() about it.
  static constexpr bool kHasFootprint = false;

  virtual ~Stage() = default;
};

/// Lists the stages that a backend makes for one subject. Each subject has one in its factory.hpp.
template <class... Stages>
struct Factory {};

/// Finds a backend's code for a stage from the type of its interface. `Impl` has that code:
///
///     template <class S> static std::unique_ptr<S> make(const Impl::Context&, const S::Spec&);
///     template <class S> static Footprint footprint(const Impl::Device&, const S::Spec&);
///
/// Each stage's source file specialises these, so a missing stage is an error at link time.
template <class Impl>
class StageTable {
 public:
  using Context = typename Impl::Context;
  using Device = typename Impl::Device;

  template <class... Factories>
  explicit StageTable(Factories... factories) {
    (add_factory(factories), ...);
  }

  // `spec` points to the Spec of the interface whose type is `stage`.
  std::unique_ptr<Stage> make(std::type_index stage, const void* spec,
                              const Context& context) const {
    return makers_.at(stage)(context, spec);
  }
  Footprint footprint(std::type_index stage, const void* spec, const Device& device) const {
    return footprints_.at(stage)(device, spec);
  }

 private:
  template <class... Stages>
  void add_factory(Factory<Stages...> /*factory*/) {
    (add_stage<Stages>(), ...);
  }

  template <class S>
  void add_stage() {
    using Spec = typename S::Spec;
    makers_[typeid(S)] = [](const Context& context, const void* spec) -> std::unique_ptr<Stage> {
      return Impl::template make<S>(context, *static_cast<const Spec*>(spec));
    };
    if constexpr (S::kHasFootprint) {
      footprints_[typeid(S)] = [](const Device& device, const void* spec) {
        return Impl::template footprint<S>(device, *static_cast<const Spec*>(spec));
      };
    }
  }

  std::map<std::type_index, std::unique_ptr<Stage> (*)(const Context&, const void*)> makers_;
  std::map<std::type_index, Footprint (*)(const Device&, const void*)> footprints_;
};

}  // namespace stretto
