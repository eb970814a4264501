// How the lane makes each stage, and the memory that the stage then holds. Each has its own file.
#pragma once

#include "memory.hpp"

namespace stretto::cpu {

std::unique_ptr<Cleaner> make_cleaner(const Context& context, const RawLayout& layout,
                                      Index most_spectra);

std::unique_ptr<Dedisperser> make_dedisperser(const Context& context, const DedispersionPlan& plan,
                                              const DelayPatterns& patterns, Index chunk_samples);
Index dedisperser_bytes(const DedispersionPlan& plan, const DelayPatterns& patterns,
                        Index chunk_samples, int threads);

std::unique_ptr<CellMeter> make_cell_meter(const Context& context, const RawLayout& layout,
                                           Index spectra);
Index cell_meter_bytes(Index spectra, int threads);

std::unique_ptr<RealFft> make_real_fft(const Context& context, Index samples);
Index real_fft_bytes(Index samples, int threads);

std::unique_ptr<Whitener> make_whitener(const Context& context, const WhiteningPlan& plan);

std::unique_ptr<PeakFinder> make_peak_finder(const Context& context, const AccelPlan& plan,
                                             Index workspace_bytes);
Footprint peak_finder_bytes(const AccelPlan& plan, int threads);

std::unique_ptr<Correlator> make_correlator(const Context& context, const TemplateBank& bank,
                                            Index bins);

std::unique_ptr<BatchFft> make_batch_fft(const Context& context, int length);

std::unique_ptr<Prober> make_prober(const Context& context);

std::unique_ptr<ResampleFinder> make_resample_finder(const Context& context,
                                                     const ResamplePlan& plan);
Index resample_finder_bytes(const ResamplePlan& plan, int threads);

std::unique_ptr<PulseFinder> make_pulse_finder(const Context& context, const PulsePlan& plan);
Index pulse_finder_bytes(const PulsePlan& plan, int threads);

std::unique_ptr<Folder> make_folder(const Context& context, const FoldBatch& batch);
Index folder_bytes(const FoldBatch& batch, int threads);

std::unique_ptr<FoldScanner> make_fold_scanner(const Context& context);

}  // namespace stretto::cpu
